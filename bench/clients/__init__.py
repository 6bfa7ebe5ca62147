"""Load generators, which share the cores with what they measure and so do as little as they can."""
