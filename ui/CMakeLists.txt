# Image files are read through Qt, for the command line too.
file(GLOB media_sources CONFIGURE_DEPENDS media/*.cpp)
if(media_sources)
    add_library(tensorstep_media STATIC ${media_sources})
    target_link_libraries(tensorstep_media PUBLIC tensorstep_io Qt6::Gui)
else()
    add_library(tensorstep_media INTERFACE)
endif()
