"""Making a fitted forest smaller without held-out rows, judging the result, and shipping it."""
