package dev.agentresilience.sample.world;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Shows what the services counted, and switches their faults. */
@RestController
class WorldController {
  private final World world;

  WorldController(World world) {
    this.world = world;
  }

  @GetMapping("/world")
  Map<String, Map<String, Long>> counts() {
    Map<String, Map<String, Long>> counts = new LinkedHashMap<>();
    world.services().forEach((name, service) -> counts.put(name, service.counts()));
    return counts;
  }

  @PutMapping("/world/{name}")
  void fail(@PathVariable String name, @RequestParam Fault fault, @RequestParam int requests) {
    Service service = world.services().get(name);
    if (service == null) {
      throw new ResponseStatusException(
          HttpStatus.NOT_FOUND, "The services are " + world.services().keySet());
    }
    if (requests < 0) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The requests must be 0 or more");
    }
    if (!service.faults().contains(fault)) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, "The faults of this service are " + service.faults());
    }
    service.fail(fault, requests);
  }
}
