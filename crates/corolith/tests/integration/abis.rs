//! What the retcon and async ABIs promise of the lowered IR, where running it would not tell.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::{Outcome, assert_contains, fixture, opt};

pub fn trials() -> Vec<Trial> {
    trials![continuations_take_after_their_prototype, transfers_are_musttail_where_that_is_allowed]
}

fn lower(sh: &Shell, program: &str) -> String {
    opt(sh, "corolith").arg(fixture(program)).succeeds().stdout
}

fn continuations_take_after_their_prototype(sh: &Shell) {
    let ir = lower(sh, "programs/retcon-prototype.ll");
    let interface = "fastcc noundef { ptr, i64 } @body.resume.0(ptr noalias align 8 dereferenceable(64) %buffer, i1 zeroext %0)";
    let (_, rest) = ir.split_once(interface).unwrap_or_else(|| panic!("no `{interface}` in:\n{ir}"));
    let group = rest.split_whitespace().next().unwrap();
    let attributes = r#"{ alwaysinline cold nounwind sspstrong "flavour"="prototype" }"#;
    assert_contains(&ir, &format!("attributes {group} = {attributes}"));
    assert_contains(rest, "ret { ptr, i64 } zeroinitializer");
}

fn transfers_are_musttail_where_that_is_allowed(sh: &Shell) {
    let ir = lower(sh, "cases/ir-async-external-transfer.ll");
    // Each coroutine transfers in its ramp and in its continuation, and the helper is left over.
    assert_eq!(ir.matches("musttail call swiftcc void @transfer(").count(), 2, "{ir}");
    assert_eq!(ir.matches(" tail call swiftcc void @transfer_with_extra(").count(), 4, "{ir}");
}
