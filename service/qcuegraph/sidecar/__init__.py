"""Rewrites requests on their way to the reader. Dialects parse and write, and the policy alone decides."""
