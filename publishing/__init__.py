"""What the portal shows the world: releases, and the public pages."""
