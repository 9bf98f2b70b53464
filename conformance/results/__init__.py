"""The stored records: reports and known failures, and how they are read and written."""
