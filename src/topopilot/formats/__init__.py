"""Readers and writers.

`source.open_source` finds the files that a path means, and gives a `Source`, which reads them step by step through a
`reader.Reader`. Opening reads only headers. Where a file leaves something open, such as which axis is time, the reader
doesn't guess: it records a *doubt*, a `BadParameter` that a conversation asks and a script raises.

`export` picks a writer by the file's suffix.
"""
