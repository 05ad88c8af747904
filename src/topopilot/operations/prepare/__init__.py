"""Operations that make one field from another."""
