package servers

import "testing"

func TestEachUseGetsADatabaseOfItsOwn(t *testing.T) {
	for name, server := range map[string]Server[*Database]{"postgres": Postgres, "mariadb": MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := server.For(t), server.For(t)
			first.MustExec(t, "CREATE TABLE orders (id int); SELECT * FROM orders")
			if second.Exec("SELECT * FROM orders") == nil {
				t.Error("the second database sees the first one's table")
			}
		})
	}
}
