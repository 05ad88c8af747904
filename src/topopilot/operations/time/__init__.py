"""Operations over the time steps of a series."""
