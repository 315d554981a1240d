pub struct Config;
impl Config {
    pub fn load(_: Option<&std::path::Path>) -> crate::error::Result<Self> {
        Ok(Self)
    }
}
