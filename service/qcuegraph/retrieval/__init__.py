"""Which pages of a document hold the evidence."""
