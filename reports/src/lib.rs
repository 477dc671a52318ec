//! Renders qverify's reports as text, JSON, HTML, JUnit, Markdown, CSV and traces.
