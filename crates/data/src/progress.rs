//! What a download reports while it runs.

/// How far the download of one file has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes that were here when this attempt began. Its first report has as many `done`.
    pub resumed_at: u64,
    /// Bytes so far.
    pub done: u64,
    /// Bytes expected.
    pub total: u64,
}
