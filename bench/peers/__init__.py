"""The programs that taskinbox is measured against."""
