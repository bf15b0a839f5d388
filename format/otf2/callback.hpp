// Makes member functions into the library's callbacks, which no exception may cross.
#pragma once

#include <otf2/otf2.h>

#include "model/team.hpp"

namespace tracefold::otf2 {

struct CallbackTarget {
  FirstFailure failure;
};

template <auto Member>
struct Callback;

template <class Target, class... Arguments, void (Target::*Member)(Arguments...)>
struct Callback<Member> {
  static OTF2_CallbackCode for_definition(void* user, Arguments... arguments) {
    Target& target = *static_cast<Target*>(user);
    target.failure.attempt([&] { (target.*Member)(arguments...); });
    return target.failure ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
  }

  /// The user data points to the target as a `Base`.
  template <class Base>
  static OTF2_CallbackCode for_event(OTF2_LocationRef /*location*/, OTF2_TimeStamp time,
                                     std::uint64_t /*position*/, void* user, OTF2_AttributeList* attributes,
                                     Arguments... arguments) {
    auto* target = static_cast<Target*>(static_cast<Base*>(user));
    target->failure.attempt([&] { target->begin_record(time, attributes); });
    return for_definition(target, arguments...);
  }
};

}  // namespace tracefold::otf2
