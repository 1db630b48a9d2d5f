package main

func benchPublish(b *bench) {
	s := b.lineitem(b.scaled(lineitemRows))
	path := b.csv(s)
	times := b.race(b.firstLoad(workspace, s.typedRecipe(path, "publish: (delta, iceberg)")), b.firstLoad(baseline, s.typedRecipe(path, "")))
	b.expectSameAsBaseline(s.columns)
	expect("published tables", b.ask(workspace, "SELECT count(iceberg_metadata) FROM record.tables"), "1")
	b.cost("A load that publishes both formats", times[0], "without", times[1], 1.1)
}
