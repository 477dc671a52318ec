//! A single-loop sensor device over embedded-hal that accounts for every reading.
