"""The trial: in shadow mode, a share of requests is asked a second time, to see what rewriting would change."""
