//! Prints expressions.

use super::{Printer, function_name, joined};
use crate::cpp::syntax::*;

impl Printer<'_> {
    pub(super) fn narrowed(&self, to: Scalar, value: &Expr) -> String {
        let value = self.expr(value);
        match to {
            Scalar::U64 => value,
            Scalar::Float | Scalar::Double | Scalar::LongDouble => format!("narrow<{to}>({value})"),
            _ => format!("({to}){value}"),
        }
    }

    pub(super) fn place(&self, Place { object, index }: &Place) -> String {
        let Object { var, len, .. } = *object;
        match (object.shape, &**index) {
            (Shape::Single, _) => var.to_string(),
            (Shape::Virtual(_), _) => format!("ask({var})"),
            (_, Expr::Const(index)) => format!("{var}[{}]", index % len as u64),
            _ => format!("{var}[{} % {len}]", self.expr(index)),
        }
    }

    pub(super) fn address(&self, address: &Address) -> String {
        let start = |object: &Object| match object.shape {
            Shape::Single | Shape::Virtual(_) => format!("&{}", object.var),
            Shape::Array | Shape::Pointer => object.var.to_string(),
        };
        match address {
            Address::Of(object) => start(object),
            Address::Laundered(object) => {
                format!("({}*)launder({})", object.element, start(object))
            }
            Address::Select(condition, a, b) => {
                format!("({} ? {} : {})", self.expr(condition), start(a), start(b))
            }
            Address::Slice { whole, start: index, len } => {
                format!("({} + {} % {})", start(whole), self.expr(index), whole.len - len + 1)
            }
        }
    }

    pub(super) fn addresses(&self, pair: [Object; 2]) -> String {
        pair.map(|object| self.address(&Address::Of(object))).join(", ")
    }

    pub(super) fn call(&self, call: &Call) -> String {
        let params = &self.program.coroutines[call.callee].params;
        let args = call.args.iter().zip(params).map(|pair| match pair {
            (Arg::Number(value), Param::Value(object)) => self.narrowed(object.element, value),
            (Arg::Number(first), Param::Record(_)) => format!("make_record({})", self.expr(first)),
            (Arg::Number(id), Param::Token(_)) => format!("Objects::Token({})", self.expr(id)),
            (Arg::Number(depth), _) => self.expr(depth),
            (Arg::Address(address), _) => self.address(address),
            (Arg::Move(var), _) => format!("MOVE({var})"),
            (Arg::Lend(var), _) => var.to_string(),
            (Arg::Temporary(call), _) => self.call(call),
        });
        format!("{}({})", function_name(call.callee, call.of_twin), joined(args, ", "))
    }

    pub(super) fn dispatch(&self, code: &str, value: &str) -> String {
        format!("dispatch<{}ul>(\"\", {code}, {value})", self.seed)
    }

    /// Prints an expression of type `u64` that binds at least as tightly as a cast.
    pub(super) fn expr(&self, expr: &Expr) -> String {
        let print = |operand| self.expr(operand);
        match expr {
            Expr::Const(value) => format!("{value}ul"),
            // Without a cast this is an lvalue, whose address a generator can yield.
            Expr::Load(place) if place.object.element == Scalar::U64 => self.place(place),
            Expr::Load(place) => format!("(u64){}", self.place(place)),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (print(left), print(right));
                match operator {
                    Operator::Add => format!("({left} + {right})"),
                    Operator::Subtract => format!("({left} - {right})"),
                    Operator::Multiply => format!("({left} * {right})"),
                    Operator::Xor => format!("({left} ^ {right})"),
                    Operator::BitAnd => format!("({left} & {right})"),
                    Operator::ShiftRight => format!("({left} >> {right} % 8)"),
                    Operator::Less => format!("(u64)({left} < {right})"),
                }
            }
            Expr::Pair(left, right) => format!("Pair{{{}, {}}}.mix()", print(left), print(right)),
            Expr::And(left, right) => format!("(u64)({} && {})", print(left), print(right)),
            Expr::Conditional(condition, a, b) => {
                format!("({} ? {} : {})", print(condition), print(a), print(b))
            }
            Expr::Digest(address) => {
                format!("digest({}, {})", self.address(address), address.extent().len)
            }
            Expr::ThreadLocal => "+thread_number".into(),
            Expr::ThreadIdentity => "identify_thread(pthread_self(), __errno_location())".into(),
            Expr::Guarded(id, value) => {
                format!("(Objects::Guard({}), {})", print(id), print(value))
            }
            Expr::Await(Awaiter { action, extra, slot, ready, value }) => format!(
                "(co_await Awaiter<Action::{action:?}, Extra::{extra:?}>({slot}, {}, {}))",
                print(ready),
                print(value)
            ),
            Expr::AwaitCall(call) => format!("(co_await {})", self.call(call)),
            Expr::AwaitTask(var) => format!("(co_await {var})"),
            Expr::WhenAll(design, calls) => {
                let tasks = joined(calls.iter().map(|call| self.call(call)), ", ");
                format!("(co_await WhenAll<Tag, {design}, {}>{{{tasks}}})", calls.len())
            }
            Expr::Outcome(var) => format!("{var}.handle().promise().outcome()"),
            Expr::Status(handle) => format!("status({handle})"),
            Expr::SameHandle(left, right) => format!("(u64)({left} == {right})"),
            Expr::SameOrder(note, None) => format!("(u64)({note}_noted == {note})"),
            Expr::SameOrder(note, Some(pair)) => {
                format!("(u64)({note}_noted == precedes({}))", self.addresses(*pair))
            }
            Expr::Dispatch { code, value } => self.dispatch(&print(code), &print(value)),
        }
    }
}
