"""What each kind of program does with its arguments. The tables name these functions as handlers."""
