"""Write tables and result folders, whole or not at all."""
