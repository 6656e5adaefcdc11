"""ReliefF over redundant columns that an autoencoder has fused."""
