"""Every output: terminal, Markdown, JUnit and HTML."""
