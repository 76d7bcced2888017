"""Q-CueGraph decides what a vision-language model should look at."""
