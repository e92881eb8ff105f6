//! Prints expressions.

use super::Printer;
use super::builder::{Operand, list};
use crate::ir::syntax::*;
use crate::ir::value::{Operator, Type, Value};
use std::fmt::{self, Display, Formatter};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self { lanes: 1, is_float: true, bits } => {
                f.write_str(if bits == 32 { "float" } else { "double" })
            }
            Self { lanes: 1, bits, .. } => write!(f, "i{bits}"),
            Self { lanes, .. } => write!(f, "<{lanes} x {}>", Self { lanes: 1, ..*self }),
        }
    }
}

fn constant(ty: Type, word: u64) -> Operand {
    let value = Value::spread(ty, word);
    let lanes: Vec<_> = if ty.is_float {
        value.as_floats().map(|number| format!("{number:.1}")).collect()
    } else {
        value.lanes.iter().map(u64::to_string).collect()
    };
    if let [only] = lanes.as_slice() {
        return Operand::new(ty, only);
    }
    let lanes = lanes.iter().map(|lane| Operand::new(Type { lanes: 1, ..ty }, lane));
    Operand::new(ty, format_args!("<{}>", list(lanes)))
}

impl Printer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        match expr {
            Expr::Constant(ty, word) => constant(*ty, *word),
            Expr::Variable(variable) => self.code.variables[*variable].clone(),
            Expr::Binary(operator, left, right) => {
                let prefix = if self.type_of(left).is_float { "f" } else { "" };
                let opcode = match operator {
                    Operator::Add => "add",
                    Operator::Subtract => "sub",
                    Operator::Multiply => "mul",
                    Operator::Xor => "xor",
                };
                let (left, right) = (self.value(left), self.value(right));
                self.code.value(&left.ty, format_args!("{prefix}{opcode} {left}, {}", right.name))
            }
            Expr::Convert(ty, operand) => {
                let word = self.word(operand);
                self.spread(*ty, word)
            }
            Expr::Opaque(operand) => {
                let word = self.word(operand);
                self.code.call("i64", format_args!("@hide({word})"))
            }
            Expr::Load(place) => {
                let address = self.address(place);
                self.code.value("i64", format_args!("load i64, {address}"))
            }
            Expr::Error => {
                let error = self.code.value("ptr", "load ptr, ptr %error");
                self.cast("ptrtoint", error, Type::WORD)
            }
        }
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Vec<Operand> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// The code for [`Value::digest`].
    pub(super) fn word(&mut self, expr: &Expr) -> Operand {
        let (ty, value) = (self.type_of(expr), self.value(expr));
        let bits = self.cast("bitcast", value, Type::integer(ty.lanes, ty.bits));
        let words = self.cast("zext", bits, Type::integer(ty.lanes, 64));
        if ty.lanes == 1 {
            return words;
        }
        let terms = self.weigh(ty, &words);
        self.code.call("i64", format_args!("@llvm.vector.reduce.add.v{}i64({terms})", ty.lanes))
    }

    pub(super) fn remainder(&mut self, expr: &Expr, divisor: u64) -> Operand {
        let word = self.word(expr);
        self.code.value("i64", format_args!("urem {word}, {divisor}"))
    }

    /// The code for [`Value::spread`].
    pub(super) fn spread(&mut self, ty: Type, mut words: Operand) -> Operand {
        if ty.lanes > 1 {
            let wide = Type::integer(ty.lanes, 64);
            let first = self.code.value(wide, format_args!("insertelement {wide} poison, {words}, i32 0"));
            let mask = Operand::zero(&Type::integer(ty.lanes, 32));
            let splat = self.code.value(wide, format_args!("shufflevector {first}, {wide} poison, {mask}"));
            words = self.weigh(ty, &splat);
        }
        let bits = self.cast("trunc", words, Type::integer(ty.lanes, if ty.is_float { 16 } else { ty.bits }));
        self.cast("uitofp", bits, ty)
    }

    pub(super) fn address(&mut self, place: &Place) -> Operand {
        let Local { id, words, .. } = place.local;
        let index = match *place.index {
            Expr::Constant(_, index) => constant(Type::WORD, index % words),
            _ => self.remainder(&place.index, words),
        };
        let base = if place.through_alias { "alias" } else { "local" };
        self.code.value("ptr", format_args!("getelementptr inbounds i64, ptr %{base}{id}, {index}"))
    }

    fn weigh(&mut self, ty: Type, words: &Operand) -> Operand {
        let weights = list(ty.lane_weights().map(|weight| constant(Type::WORD, weight)));
        self.code.value(&words.ty, format_args!("mul {words}, <{weights}>"))
    }

    /// Does nothing if the value has the type already.
    fn cast(&mut self, opcode: &str, value: Operand, ty: Type) -> Operand {
        if value.ty == ty.to_string() {
            value
        } else {
            self.code.value(ty, format_args!("{opcode} {value} to {ty}"))
        }
    }

    fn type_of(&self, expr: &Expr) -> Type {
        match expr {
            Expr::Constant(ty, _) | Expr::Convert(ty, _) => *ty,
            Expr::Variable(variable) => self.function.variables[*variable],
            Expr::Binary(_, left, _) => self.type_of(left),
            Expr::Opaque(_) | Expr::Load(_) | Expr::Error => Type::WORD,
        }
    }
}
