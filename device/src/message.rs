/// What the sensor measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The temperature, in thousandths of a degree Celsius.
    pub temp_mc: i32,
    /// The ADC value that it was converted from.
    pub raw: u16,
}

/// A reading on its way through the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// Rises by one for each reading offered, so a loss leaves a gap.
    pub seq: u32,
    /// When it was measured. The low 32 bits are the board's clock; the rest count its wraps, so
    /// that a message which waited a whole turn of the clock does not look new.
    pub time_ms: u64,
    /// What was measured.
    pub reading: Reading,
}
