"""AutoAugment, RandAugment and TrivialAugment, for 8-bit RGB images and videos."""
