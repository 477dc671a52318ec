//! The batch model, and the device on a virtual HAL.
