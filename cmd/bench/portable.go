package main

func benchPortable(b *bench) {
	defer func(usual string) { b.binary = usual }(b.binary)
	b.binary = b.build("purego")
	for _, c := range b.loadCases() {
		b.duel(c.name, c.columns, c.typedRecipe(c.path, ""), "FROM "+typedCSV(c.path, c.columns), 1)
	}
}
