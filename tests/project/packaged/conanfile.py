from conan import ConanFile
from conan.tools.cmake import CMake
from conan.tools.files import copy


class Numbers(ConanFile):
    name = "numbers"
    version = "1.0"
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeToolchain"

    def export_sources(self) -> None:
        for pattern in "*.cpp", "*.hpp", "packaged/CMakeLists.txt":
            copy(self, pattern, f"{self.recipe_folder}/..", self.export_sources_folder)

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure(build_script_folder="packaged")
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
