//! The objects that own coroutines, alone and in groups.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::machine::Handle;
use super::memory::Mortal;
use super::{Exit, Flow};
use crate::cpp::syntax::{Call, Group, Home, Layout, Var};
use std::rc::Rc;

/// A task or generator object. It is empty once moved from.
pub type Owner = Rc<Mortal<Option<Handle>>>;

impl<'p> Activation<'p> {
    /// Destroys the coroutine when the current scope or full-expression ends.
    pub fn own(&mut self, handle: Option<Handle>) -> Owner {
        let owner = Mortal::new(handle);
        self.cleanups.push(Cleanup::Destroy(owner.clone()));
        owner
    }

    pub fn declare_owner(&mut self, var: Var, handle: Option<Handle>) {
        let owner = self.own(handle);
        self.owners.insert(var, owner);
    }

    pub fn owner(&self, var: Var) -> Flow<Owner> {
        self.owners.get(&var).cloned().ok_or(Exit::Invalid)
    }

    /// What an owner holds, if it has not been moved from.
    pub fn held(&self, var: Var) -> Flow<Option<Handle>> {
        self.owner(var)?.access(|handle| *handle)
    }

    pub fn handle(&self, var: Var) -> Flow<Handle> {
        self.held(var)?.ok_or(Exit::Invalid)
    }

    /// Calls a coroutine, and destroys the temporaries among its arguments.
    pub async fn full_call(&mut self, call: &'p Call) -> Flow<Option<Handle>> {
        let mark = self.cleanups.len();
        let handle = self.call(call).await;
        self.unwind(mark, handle)
    }

    pub async fn create(&mut self, home: Home, call: &'p Call) -> Flow<Owner> {
        if home == Home::Boxed {
            self.allocate_for_scope();
        }
        let handle = self.full_call(call).await?;
        Ok(self.own(handle))
    }

    pub fn allocate_for_scope(&mut self) {
        self.cleanups.push(Cleanup::Free(self.machine.heap.allocate()));
    }

    pub async fn create_group(&mut self, group: Group, members: &'p [(Home, Call)]) -> Flow {
        if group.layout == Layout::Vector {
            self.allocate_for_scope();
        }
        let mut owners = Vec::new();
        for (home, call) in members {
            owners.push(self.create(*home, call).await?);
        }
        self.groups.insert(group.var, owners);
        Ok(())
    }

    /// Makes `member` refer to one owner of a group.
    pub fn pick(&mut self, group: Group, index: u64, member: Var) -> Flow {
        let owner = self.groups.get(&group.var).and_then(|owners| owners.get(index as usize));
        self.owners.insert(member, owner.ok_or(Exit::Invalid)?.clone());
        Ok(())
    }
}
