"""Evidence in, pixels out, sized for a reader's token rule."""
