//! The types of SSA values, and their arithmetic.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// 1 for a scalar.
    pub lanes: u64,
    /// The width of a lane.
    pub bits: u64,
    pub is_float: bool,
}

impl Type {
    pub const WORD: Self = Self::integer(1, 64);
    pub const FLAG: Self = Self::integer(1, 1);

    pub const fn integer(lanes: u64, bits: u64) -> Self {
        Self { lanes, bits, is_float: false }
    }

    pub const fn float(lanes: u64, bits: u64) -> Self {
        Self { lanes, bits, is_float: true }
    }

    /// The odd factors that make each lane differ from the others.
    pub fn lane_weights(self) -> impl Iterator<Item = u64> {
        (0..self.lanes).map(|lane| 2 * lane + 1)
    }

    fn truncate(self, lane: u64) -> u64 {
        lane & (u64::MAX >> (64 - self.bits))
    }

    /// A `float` sum that is computed as a `double` and rounded here is exact.
    fn encode(self, number: f64) -> u64 {
        if self.bits == 32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    fn decode(self, lane: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(lane as u32).into() } else { f64::from_bits(lane) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    /// For integers only.
    Multiply,
    /// For integers only.
    Xor,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    /// The bits of each lane.
    pub lanes: Vec<u64>,
}

impl Value {
    /// Makes a value of any type from a word. A float takes the word's low 16 bits.
    pub fn spread(ty: Type, word: u64) -> Self {
        let lane = |weight| match word.wrapping_mul(weight) {
            product if ty.is_float => ty.encode((product as u16).into()),
            product => ty.truncate(product),
        };
        Self { ty, lanes: ty.lane_weights().map(lane).collect() }
    }

    pub fn word(word: u64) -> Self {
        Self::spread(Type::WORD, word)
    }

    /// Makes a word that depends on every bit.
    pub fn digest(&self) -> u64 {
        let terms = self.ty.lane_weights().zip(&self.lanes).map(|(weight, lane)| lane.wrapping_mul(weight));
        terms.fold(0, u64::wrapping_add)
    }

    pub fn as_floats(&self) -> impl Iterator<Item = f64> {
        self.lanes.iter().map(|&lane| self.ty.decode(lane))
    }

    /// `None` if a float overflows: the next step could be a NaN, whose bits are unspecified.
    pub fn apply(&self, operator: Operator, other: &Self) -> Option<Self> {
        let ty = self.ty;
        let lane = |(&left, &right): (&u64, &u64)| match operator {
            Operator::Add if ty.is_float => ty.encode(ty.decode(left) + ty.decode(right)),
            Operator::Subtract if ty.is_float => ty.encode(ty.decode(left) - ty.decode(right)),
            Operator::Add => ty.truncate(left.wrapping_add(right)),
            Operator::Subtract => ty.truncate(left.wrapping_sub(right)),
            Operator::Multiply => ty.truncate(left.wrapping_mul(right)),
            Operator::Xor => left ^ right,
        };
        let result = Self { ty, lanes: self.lanes.iter().zip(&other.lanes).map(lane).collect() };
        (!ty.is_float || result.as_floats().all(f64::is_finite)).then_some(result)
    }
}
