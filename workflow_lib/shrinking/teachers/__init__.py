"""The teacher: whatever answers rows, and says what its student must be like."""
