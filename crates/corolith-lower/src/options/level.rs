//! Optimisation levels.

/// Which of LLVM's default pipelines runs. Frames are elided and fused only above `O0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Level {
    #[default]
    O0 = b'0',
    O1 = b'1',
    O2 = b'2',
    O3 = b'3',
    Os = b's',
    Oz = b'z',
}

impl Level {
    pub const ALL: [Level; 6] = [Level::O0, Level::O1, Level::O2, Level::O3, Level::Os, Level::Oz];

    /// What follows `-O`.
    pub(crate) fn letter(self) -> u8 {
        self as u8
    }
}
