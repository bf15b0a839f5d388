tracefold_room(model
  SOURCES annotations.cpp
    call_tree.cpp definitions.cpp growing_array.cpp intrusion.cpp operations.cpp origin.cpp profile.cpp
    progress.cpp rank_list.cpp team.cpp text.cpp unifier.cpp)
