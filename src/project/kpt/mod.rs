//! What kpt, and this program under kpt, write into a package's files.

pub mod bookkeeping;
pub mod ignore;
pub mod kptfile;
pub mod marks;
pub mod sources;
