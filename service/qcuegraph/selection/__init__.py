"""Graph and question in, evidence out. Pure computation, shared by HTTP, the command line and evaluation."""
