//! Finds code that is right only while one request is in flight, or only while every reply arrives.
//!
//! The supported interface is the command line and its reports, which [`run`] gives to other programs.

mod analysis;
mod base;
mod cli;
mod driver;
mod hir;
mod ir;
mod knowledge;
mod lsp;
mod protocol;
mod report;
mod rules;
mod syntax;
mod workspace;

pub use cli::run;
