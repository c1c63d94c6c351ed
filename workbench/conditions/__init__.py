"""The one kind of test on rows, of which filters, brushes and rules are made."""
