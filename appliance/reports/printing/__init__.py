"""Getting a slip onto paper, and telling the truth about whether it got there."""
