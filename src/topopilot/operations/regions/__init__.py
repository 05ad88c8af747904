"""Operations that find and measure regions."""
