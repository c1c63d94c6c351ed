"""Reading the cells of one column as numbers, dates, categories or gaps."""
