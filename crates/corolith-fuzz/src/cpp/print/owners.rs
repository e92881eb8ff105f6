//! Prints the places that owners live in, and the ways to reach them.

use super::{Printer, joined};
use crate::cpp::syntax::*;
use std::fmt::Display;

impl Printer<'_> {
    pub(super) fn house(&mut self, home: Home, class: &str, name: impl Display, value: &str) {
        match home {
            Home::Local => self.line(format_args!("{class} {name} = {value};")),
            Home::Boxed => {
                self.line(format_args!("Box<{class}> {name}_box{{new {class}({value})}};"));
                self.line(format_args!("{class}& {name} = *{name}_box.pointer;"));
            }
        }
    }

    pub(super) fn create_group(&mut self, group: Group, members: &[(Home, Call)]) {
        let Group { var, maker, layout, len } = group;
        let class = format!("R{maker}");
        let calls: Vec<_> = members.iter().map(|(_, call)| self.call(call)).collect();
        let housed = members.iter().map(|&(home, _)| home).zip(&calls).enumerate();
        match layout {
            Layout::Array => self.line(format_args!("{class} {var}[] = {{{}}};", calls.join(", "))),
            Layout::Vector => {
                self.line(format_args!("Vector<{class}> {var}({len});"));
                calls.iter().for_each(|call| self.line(format_args!("{var}.push({call});")));
            }
            Layout::List => {
                let node = format!("Node<{class}>");
                for (index, (home, call)) in housed {
                    self.house(home, &node, format_args!("{var}_{index}"), &format!("{node}{{{call}}}"));
                }
                (1..len).for_each(|next| self.line(format_args!("{var}_{}.next = &{var}_{next};", next - 1)));
            }
            Layout::Pointers => {
                for (index, (home, call)) in housed {
                    self.house(home, &class, format_args!("{var}_{index}"), call);
                }
                let pointers = joined((0..len).map(|index| format!("&{var}_{index}")), ", ");
                self.line(format_args!("{class}* {var}[] = {{{pointers}}};"));
            }
        }
    }

    pub(super) fn walk(&mut self, group: Group, count: &Expr, member: Var, body: &Block) {
        let (first, at, left) = (first(group), format!("{member}_at"), format!("{member}_count"));
        self.line(format_args!("u64 {left} = {};", self.expr(count)));
        let steps = match group.layout {
            Layout::List => format!("{at} && {left}--; {at} = {at}->next"),
            _ => format!("{at} != {first} + {left}; ++{at}"),
        };
        self.braces(format_args!("for (auto* {at} = {first}; {steps})"), |this| {
            this.line(match group.layout {
                Layout::Array | Layout::Vector => format!("auto& {member} = *{at};"),
                Layout::List => format!("auto& {member} = {at}->owner;"),
                Layout::Pointers => format!("auto& {member} = **{at};"),
            });
            this.statements(body);
        });
    }

    pub(super) fn member(&self, group: Group, index: &Expr) -> String {
        let (first, index) = (first(group), format!("{} % {}", self.expr(index), group.len));
        match group.layout {
            Layout::Array | Layout::Vector => format!("{first}[{index}]"),
            Layout::List => format!("nth({first}, {index})"),
            Layout::Pointers => format!("*{first}[{index}]"),
        }
    }
}

/// A pointer to the first owner, node or pointer.
fn first(Group { var, layout, .. }: Group) -> String {
    match layout {
        Layout::Array | Layout::Pointers => var.to_string(),
        Layout::Vector => format!("{var}.first"),
        Layout::List => format!("&{var}_0"),
    }
}
