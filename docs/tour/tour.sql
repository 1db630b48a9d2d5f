-- A tour of Landfall, over the sample files beside this script. It can be run again.
--
--     landfall -f tour.sql

DECLARE DATASET tour SET (purpose: 'the sample tables of the tour');
USE tour;

-- A source is a place that data comes from.
DECLARE SOURCE tour_exports SET (location: 'exports');

-- A recipe says what a table holds, and declaring it lands the table. The two
-- exports differ in separator and column order, both hold order 1003, and two
-- of their rows are bad.
DECLARE RECIPE orders (amount DECIMAL(12,2) NOT NULL CHECK (amount >= 0))
FROM tour_exports SET (key: order_id, on_error: reject)
AS $$ SELECT * FROM read_csv('orders/*.csv') $$;

SELECT * FROM orders ORDER BY order_id;

-- No row vanishes: what did not land is in the record.
SELECT file, line, rule, value FROM record.rejects WHERE dataset = 'tour' ORDER BY file, line;

-- A recipe can reshape its files, or read other tables.
DECLARE RECIPE customers FROM tour_exports
AS $$ SELECT id AS customer_id, name, address.city FROM 'customers.jsonl' $$;

DECLARE RECIPE revenue AS $$
  SELECT city, count(*) AS orders, sum(amount) AS total
  FROM orders JOIN customers USING (customer_id)
  WHERE status = 'paid'
  GROUP BY city
$$;

SELECT * FROM revenue ORDER BY total DESC;

-- Tomorrow, this is all that it takes. Add, edit or remove a file in
-- exports/orders and run the tour again: only what changed is read.
IMPORT ALL;
