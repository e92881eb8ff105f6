//! Lets the calls that a coroutine makes of itself reuse one block of memory per level.
//!
//! Each frame gets a link to a spare block for its children. A child whose lifetime is proved to
//! nest in its parent's is a tenant: it takes that block, allocating it only the first time, and
//! leaves it when it is destroyed, along with its own link. The outermost frame frees the chain.

use crate::abi::header;
use crate::diagnostics;
use crate::elide::trial::{Trial, can_be_tried, inline_tagging};
use crate::elide::verdict::Judge;
use crate::graph::{calls_of, fork, run_only_if};
use crate::intrinsic::{Calls, Intrinsic};
use crate::marker::Marker;
use crate::{Set, global_new, prepare, split};
use corolith_llvm::{Builder, Call, Function, Host, Instruction, Opcode, Value};
use corolith_plan::Extent;

/// On a call of a coroutine from itself: the callee is a tenant.
pub const TENANT: &str = "corolith-tenant";
/// The most instructions that such a coroutine may have. The proof takes two copies of it.
const SIZE_LIMIT: usize = 3000;

/// A coroutine whose frames have a link.
pub struct Chain {
    link_offset: i64,
}

/// Makes tenants of the recursive calls in an unsplit coroutine that can be.
pub fn chain(host: Host, coroutine: Function) -> Option<Chain> {
    let memory = Memory::of(coroutine).filter(|_| !calls_of(coroutine, coroutine).is_empty())?;
    let tenants = choose_tenants(host, coroutine);
    if tenants.is_empty() {
        return None;
    }
    tenants.iter().for_each(|call| call.attributes().add(TENANT));
    memory.new.attributes().remove(global_new::GLOBAL);

    // The link outlives each tenant, so it has a fixed place, behind the promise.
    let module = coroutine.module();
    let promise = prepare::promise_extent(coroutine).unwrap_or(Extent { size: 0, align: 1 });
    let start = promise.size.next_multiple_of(module.pointer_size());
    prepare::set_promise_extent(coroutine, Some(Extent { size: start + module.pointer_size(), ..promise }));
    let chain = Chain { link_offset: (header::promise_offset(module, promise.align) + start) as i64 };
    chain.rewrite(&memory);
    Some(chain)
}

/// How a coroutine gets and frees its frame.
struct Memory {
    begin: Call,
    new: Call,
    /// Each `coro.free`, and the call of `operator delete` that its result goes to.
    frees: Vec<(Call, Call)>,
}

impl Memory {
    fn of(coroutine: Function) -> Option<Memory> {
        let calls = Calls::of(coroutine);
        let begin = calls.first(Intrinsic::Begin)?;
        let new = global_new::allocation(begin.operand(1))?;
        let is_wanted = crate::Options::current().elide
            && !coroutine.attributes().has("optsize")
            && !coroutine.attributes().has("noinline")
            && !coroutine.is_interposable()
            && can_be_tried(coroutine);
        let is_plain = is_wanted && coroutine.has_at_most(SIZE_LIMIT);
        // A frame that has to be moved up to its alignment is not where its block is.
        let allocas = coroutine
            .instructions()
            .filter(|alloca| alloca.opcode() == Opcode::Alloca)
            .map(Instruction::alignment);
        let by_value = (0..coroutine.parameter_count())
            .map(|index| coroutine.parameter_attributes(index))
            .filter(|given| given.has("byval"));
        let promise = prepare::promise_extent(coroutine).map(|promise| promise.align);
        let widest = allocas
            .chain(by_value.map(|given| given.number("align").unwrap_or(u64::MAX)))
            .chain(promise)
            .max();
        (is_plain && widest.unwrap_or(1) <= header::assured_alignment(begin)).then_some(())?;

        let frees = calls.to(Intrinsic::Free).map(|free| Some((free, global_new::release(free)?)));
        Some(Memory { begin, new, frees: frees.collect::<Option<_>>()? })
    }
}

/// The recursive calls whose coroutines are destroyed in time, and are never alive together.
fn choose_tenants(host: Host, coroutine: Function) -> Vec<Call> {
    let mut calls = calls_of(coroutine, coroutine);
    calls.iter().for_each(|&call| _ = prepare::release_vouched_call(call));
    calls.retain(|call| !call.is("noinline"));
    if calls.is_empty() {
        return calls;
    }
    // Only a ramp can be inlined, so a copy of the coroutine is split to get one.
    let stand_in = coroutine.duplicate();
    stand_in.attributes().add(split::TRIAL);
    let parts = split::coroutine(host, stand_in).map(|split| split.functions);
    let tenants = parts.is_ok().then(|| {
        let trial = Trial::new(host, coroutine, &calls, Some(stand_in));
        let judge = Judge::new(host, trial.copy);
        let (mut chosen, mut passed, mut tenants) = (Set::default(), Set::default(), Vec::new());
        for (&call, site) in calls.iter().zip(&trial.sites) {
            let Some((site, lifetime)) = site.and_then(|site| Some((*site.0, judge.prove(site).ok()?)))
            else {
                continue;
            };
            if !passed.contains(&site) && lifetime.other_sites.is_disjoint(&chosen) {
                chosen.insert(site);
                passed.extend(lifetime.other_sites);
                tenants.push(call);
            }
        }
        tenants
    });
    let scaffolding: Vec<_> = parts.into_iter().flatten().chain([stand_in]).collect();
    scaffolding.iter().for_each(|function| function.delete_blocks(&function.blocks().collect::<Vec<_>>()));
    scaffolding.into_iter().for_each(|function| host.erase(function));
    tenants.unwrap_or_default()
}

impl Chain {
    fn rewrite(&self, memory: &Memory) {
        let (module, coroutine) = (memory.begin.module(), memory.begin.function());
        let (pointer, null) = (module.pointer(), module.pointer().null());
        let entry = Builder::at_entry(coroutine);
        let variables @ [link, reused, scratch] = [(); 3].map(|()| entry.variable(pointer));
        variables[..2].iter().for_each(|variable| _ = entry.store(null, **variable));

        // With no link to go by, the same code runs on a variable that is always empty.
        let builder = Builder::before(*memory.new);
        let given = Marker::Link.call(&builder, &[]).value();
        builder.store(given, *link);
        builder.store(null, *scratch);
        let place = builder.select(builder.is_null(given), *scratch, given);
        let spare = *builder.load(pointer, place);
        builder.store(spare, *reused);
        global_new::allocate_unless(spare, memory.new, |builder| {
            _ = builder.store(memory.new.value(), place)
        });

        let builder = Builder::after(*memory.begin);
        let own_link = builder.offset(memory.begin.value(), self.link_offset);
        let is_tenant = builder.is_present(*builder.load(pointer, *link));
        let is_tenant = builder.freeze(is_tenant);
        let clearing = builder.store(null, own_link);
        run_only_if(|builder| builder.is_null(*builder.load(pointer, *reused)), clearing, clearing);

        for &(free, delete) in &memory.frees {
            self.free_chain(free, delete, own_link, is_tenant);
            run_only_if(|builder| builder.is_null(is_tenant), *delete, *delete);
        }
        coroutine.promote(&[link, reused]);
    }

    fn free_chain(&self, free: Call, delete: Call, own_link: Value, is_tenant: Value) {
        let (module, coroutine, before) = (free.module(), free.function(), free.block());
        let pointer = module.pointer();
        let done = free.split_before();
        let (test, pop) = (coroutine.append_block("spare.test"), coroutine.append_block("spare.free"));
        fork(before, |_| is_tenant, done, test);

        let builder = Builder::at_end(test);
        let spare = *builder.load(pointer, own_link);
        builder.branch(builder.is_null(spare), done, pop);
        builder.move_to_end(pop);
        builder.store(*builder.load(pointer, builder.offset(spare, self.link_offset)), own_link);
        let sizes = delete
            .arguments()
            .skip(1)
            .map(|size| builder.call_intrinsic("llvm.coro.size", &[size.ty()], &[]).value());
        let arguments: Vec<_> = [spare].into_iter().chain(sizes).collect();
        builder
            .call(delete.called_function().expect("a direct call"), &arguments)
            .attributes()
            .add("nounwind");
        builder.jump(test);
    }

    /// After the split, inlines the ramp for each tenant and hands it the parent's link.
    pub fn connect(self, host: Host, ramp: Function, continuations: &[Function]) {
        ramp.calls().into_iter().for_each(|call| call.attributes().remove(TENANT));
        for &continuation in continuations {
            for call in calls_of(continuation, ramp).into_iter().filter(|call| call.attributes().has(TENANT))
            {
                let parts = [
                    ("String", "'"),
                    ("callee", &ramp.name()),
                    ("String", "' reuses one block for each level of its recursion"),
                ];
                diagnostics::passed(host, "Reused", continuation, Some(*call), &parts);
                inline_tagging(&[call], |_, site| site.0.attributes().add(TENANT));
            }
            for link in Marker::Link.calls_in(continuation) {
                link.replace_with(Builder::before(*link).offset(continuation.parameter(0), self.link_offset));
            }
        }
        Marker::Link.calls_in(ramp).into_iter().for_each(|link| link.replace_with(link.ty().null()));
    }
}
