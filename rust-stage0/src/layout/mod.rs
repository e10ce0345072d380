//! How values lie in memory and travel in scalars. It knows neither types nor any back end.

pub mod c_convention;
pub mod debug_type;
pub mod shape;
pub mod targets;
pub mod variants;
