"""Which lines of a page are the evidence: named features, and the network that scores them."""
