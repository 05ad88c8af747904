"""Operations that read fields from files or from memory."""
