"""The vision-language model upstream: its client, and the checking of its answers."""
