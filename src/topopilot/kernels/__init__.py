"""What every compiled kernel shares: the array type, the compiling decorator and the threads."""
