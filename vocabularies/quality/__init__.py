"""What is wrong with a vocabulary, and what would put it right. It works on plain data, without Django."""
